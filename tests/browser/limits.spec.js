// The limits as the page meets them, with WebAssembly's memory and stack. `tests/limits.rs` has every case.

import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

import { expect, test } from "./support/test.js";

const MIB = 1 << 20;
const ROW = '{"step":1,"prompt_id":"a","reward":1}\n';
const rowWith = (field, value) => `{"step":2,"prompt_id":"b","reward":1,"${field}":${value}}\n`;
const nested = (levels) => rowWith("messages", "[".repeat(levels - 1) + '"deep"' + "]".repeat(levels - 1));
const names = (count) => rowWith("metrics", `{${Array.from({ length: count }, (_, at) => `"n${at}":1`)}}`);
const bomb = (start, piece, times) => Buffer.concat([gzipSync(start), ...Array(times).fill(gzipSync(piece))]);

function pack(change) {
  const manifest = JSON.parse(readFileSync("tests/compatibility/pack-1/run.json", "utf8"), (_, value) =>
    value?.path ? { ...value, ...change } : value,
  );
  return JSON.stringify(manifest);
}

function opener(viewer, server) {
  return (bytes) => {
    server.file("/input", bytes);
    return viewer.element.evaluate((view) => view.open("/input").then(() => "opened", String));
  };
}

test("past a limit, the page names it and keeps the open run", async ({ page, viewer, server }) => {
  await viewer.visit("?run=runs/four-questions.json");
  const parquet = readFileSync("tests/formats/trl-folder/completions/completions_00001.parquet");
  parquet.writeUInt32LE(2 ** 31, parquet.length - 8);
  const refusals = [
    [nested(1_000_000), /limit of 128 levels/],
    [bomb('{"prompt":"', "x".repeat(MIB), 20_000), /limit of 64 MiB/],
    [gzipSync(gzipSync(gzipSync(gzipSync(gzipSync(ROW))))), /limit of 4 levels/],
    [names(10_001), /limit of 10,000 distinct/],
    [parquet, /cut off or damaged/],
    [pack({ bytes: 2 ** 40 }), /limit of/],
    [pack({ path: "../secret.gz" }), /secret\.gz/],
  ];
  for (const [bytes, words] of refusals) {
    expect(await opener(viewer, server)(bytes)).toMatch(words);
    await expect(page.getByRole("alert")).toContainText(words);
    expect((await viewer.report()).counts.rollouts).toBe(20);
  }
  expect(server.requests.filter(({ path }) => path.includes("secret"))).toEqual([]);
});

test("just under a limit, the run opens; a row that is past one costs that row", async ({ page, viewer, server }) => {
  await viewer.visit("?run=runs/four-questions.json");
  const largest = rowWith("note", `"${"x".repeat(64 * MIB - rowWith("note", '""').length)}"`);
  for (const fitting of [largest, names(10_000), rowWith("split", '"eval"').replace("2", "4294967295"), nested(128)]) {
    expect(await opener(viewer, server)(ROW + fitting)).toBe("opened");
    expect((await viewer.report()).counts).toMatchObject({ rollouts: 2, skipped: 0 });
  }
  await viewer.element.evaluate((view) => (view.state = "tab=rollouts&rollout=train:2:1:b"));
  await expect(page.locator(".turn.model")).toContainText("deep");

  expect(await opener(viewer, server)(ROW + nested(129) + ROW.replace("1", "1e300"))).toBe("opened");
  expect((await viewer.report()).notices).toMatchObject([
    { line: 2, message: expect.stringContaining("limit of 128 levels") },
    { line: 3, message: expect.stringContaining("limit of 4,294,967,295") },
  ]);
});
