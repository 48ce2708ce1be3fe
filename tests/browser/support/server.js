// A plain file server on loopback, with no Range support and no special headers. Tests add routes of their own.

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join, normalize } from "node:path";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };

/** `mounts` maps a path prefix to a folder. */
export async function serve(mounts, headers = {}) {
  const routes = new Map();
  const requests = [];
  const server = createServer(async (request, response) => {
    const path = decodeURIComponent(new URL(request.url, "http://localhost").pathname);
    requests.push({ path, url: request.url, headers: request.headers });
    for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
    const route = routes.get(path) ?? routes.get("*");
    if (route) return route(request, response);
    try {
      const [prefix, folder] = Object.entries(mounts).find(([prefix]) => path.startsWith(prefix));
      const file = join(folder, normalize(`/${path.slice(prefix.length)}`), path.endsWith("/") ? "index.html" : "");
      const body = await readFile(file);
      response
        .writeHead(200, {
          "content-type": TYPES[extname(file)] ?? "application/octet-stream",
          "content-length": body.length,
        })
        .end(body);
    } catch {
      response.writeHead(404).end("Not found");
    }
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    origin: `http://127.0.0.1:${server.address().port}`,
    requests,
    route: (path, handler) => routes.set(path, handler),
    file: (path, body, extra = {}) =>
      routes.set(path, (_, response) =>
        response.writeHead(200, { "content-type": TYPES[extname(path)] ?? "application/json", ...extra }).end(body),
      ),
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
