// Sorts uploads of CSV, as in: curl --data-binary @sales.csv 'localhost:8080/?by=amount:desc'
// Usage: sort-service.mts [PORT]
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import pLimit from 'p-limit';
import { read, SpillwayError } from 'spillway';

const CLIENT_ERRORS = ['ERR_SPILLWAY_INPUT', 'ERR_SPILLWAY_OPTION', 'ERR_SPILLWAY_LIMIT'];

// Two budgets at a time. The other uploads wait in their sockets.
const limit = pLimit(2);

async function sortUpload(request: IncomingMessage, response: ServerResponse): Promise<void> {
  try {
    const by = new URL(request.url!, 'http://localhost').searchParams.get('by') ?? undefined;
    response.setHeader('content-type', 'text/csv; charset=utf-8');
    await read(request, { format: 'csv', name: 'upload', memory: '64M', maxRecord: '1M' })
      .sort({ by })
      .write(response);
  } catch (error) {
    // Either the client has gone, or the answer had begun and has been cut off.
    if (response.destroyed) return;
    const isClients = error instanceof SpillwayError && CLIENT_ERRORS.includes(error.code);
    if (!isClients) console.error(error);
    response.writeHead(isClients ? 400 : 500, { 'content-type': 'text/plain; charset=utf-8' });
    response.end(isClients ? `${error.message}\n` : 'the sort failed\n');
  }
}

const server = createServer((request, response) => void limit(sortUpload, request, response));
server.listen(Number(process.argv[2] ?? 8080), '127.0.0.1', () =>
  console.log((server.address() as AddressInfo).port),
);
