import { check, lines } from "./test.js";

/** A growing rows file on a host with ETags and Range. */
export function liveFile(server, details = {}) {
  const live = { body: "", failures: [], replies: [], add: (...rows) => (live.body += lines(rows)) };
  live.add({ run: { name: "live", status: "active", ...details } });
  live.check = (step) => live.add(...Array.from({ length: 80 }, (_, at) => check(step, `Question ${at}`, step / 100)));
  server.route("/live.jsonl", (request, response) => {
    const [body, etag] = [Buffer.from(live.body), `"${live.body.length}"`];
    const from = Number(/bytes=(\d+)-/.exec(request.headers.range ?? "")?.[1] ?? 0);
    const status = live.failures.shift() ?? (request.headers["if-none-match"] === etag ? 304 : from ? 206 : 200);
    const sent = status < 300 ? body.subarray(from) : Buffer.alloc(0);
    live.replies.push({ status, bytes: sent.length });
    if (status === 0) return response.destroy();
    const range = status === 206 ? { "content-range": `bytes ${from}-${body.length - 1}/${body.length}` } : {};
    response.writeHead(status, status < 400 ? { etag, ...range } : {}).end(sent);
  });
  return live;
}
