import java.io.*;
import java.util.*;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.io.compress.*;
import org.apache.hadoop.mapred.*;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * Reads each NAME.seq in a folder as a job would, in several splits. NAME.txt gets a line for each record,
 * and NAME.copy the records again, as Hadoop writes them. A name that starts with bzip2 gets that codec.
 */
public class Sequences {
  static String spelled(Object value) {
    if (value instanceof Text text) return HexFormat.of().formatHex(text.copyBytes());
    if (value instanceof BytesWritable bytes) return HexFormat.of().formatHex(bytes.copyBytes());
    return value.toString();
  }

  static SequenceFile.Writer copyOf(JobConf conf, File file, String name) throws IOException {
    try (var reader = new SequenceFile.Reader(conf, SequenceFile.Reader.file(new Path(file.toURI())))) {
      CompressionCodec codec = file.getName().startsWith("bzip2")
          ? ReflectionUtils.newInstance(BZip2Codec.class, conf)
          : reader.getCompressionCodec();
      var metadata = new SequenceFile.Metadata();
      metadata.set(new Text("note"), new Text("a copy"));
      return SequenceFile.createWriter(conf,
          SequenceFile.Writer.file(new Path(new File(name + ".copy").toURI())),
          SequenceFile.Writer.keyClass(reader.getKeyClass()),
          SequenceFile.Writer.valueClass(reader.getValueClass()),
          SequenceFile.Writer.compression(reader.getCompressionType(), codec),
          SequenceFile.Writer.metadata(metadata));
    }
  }

  public static void main(String[] args) throws IOException {
    var conf = new JobConf();
    for (File file : new File(args[0]).listFiles((folder, name) -> name.endsWith(".seq"))) {
      String name = file.getPath().replaceAll("\\.seq$", "");
      long step = Math.max(file.length() / 5, 1000);
      try (var lines = new PrintWriter(name + ".txt", "UTF-8"); var copy = copyOf(conf, file, name)) {
        for (long start = 0; start < file.length(); start += step) {
          var split = new FileSplit(new Path(file.toURI()), start, step, new String[0]);
          var reader = new SequenceFileRecordReader<Object, Object>(conf, split);
          Object key = reader.createKey();
          Object value = reader.createValue();
          while (reader.next(key, value)) {
            lines.println(start + "\t" + key.hashCode() + "\t" + spelled(key) + "\t" + spelled(value));
            copy.append(key, value);
          }
          reader.close();
        }
      }
    }
  }
}
