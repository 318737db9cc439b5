// Usage: node clickhouse.mjs SQL
import chdb from 'chdb';

chdb.query(
  `${process.argv[2]} SETTINGS max_threads = 2, max_parsing_threads = 2, output_format_json_quote_64bit_integers = 0, output_format_json_escape_forward_slashes = 0`,
);
