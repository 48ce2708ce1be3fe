// `rollscope view`, started as a user starts it.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { resolve } from "node:path";
import { createInterface } from "node:readline";

export const PROGRAM = resolve("target/release/rollscope");

export async function startView(args, { program = PROGRAM, env = {} } = {}) {
  const child = spawn(program, ["view", "--port", "0", ...args], { env: { PATH: process.env.PATH, ...env } });
  const view = { child, said: "", printed: [], exited: once(child, "exit") };
  child.stderr.on("data", (text) => (view.said += text));
  const lines = createInterface(child.stdout).on("line", (line) => view.printed.push(line));
  await Promise.race([once(lines, "line"), view.exited.then(() => Promise.reject(new Error(view.said)))]);
  const { href, port, pathname } = new URL(view.printed[0]);
  return Object.assign(view, {
    address: href,
    port,
    token: pathname.replaceAll("/", ""),
    /** Sends the path as it is written. */
    ask: (path, options = {}) =>
      new Promise((done, fail) => {
        const sent = request({ host: "127.0.0.1", port, path, ...options }, async (response) =>
          done({ status: response.statusCode, body: Buffer.concat(await response.toArray()) }),
        );
        sent.on("error", fail).end();
      }),
  });
}
