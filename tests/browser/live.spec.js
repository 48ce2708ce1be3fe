import { check, expect, lines, test } from "./support/test.js";

/** A growing rows file on a host with ETags and Range. */
function liveFile(server, details = {}) {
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

test("a live run grows through a 502, keeping selection, scroll and zoom, and stops at a final status", async ({
  page,
  viewer,
  server,
}) => {
  const live = liveFile(server);
  for (const step of [0, 10, 20]) live.check(step);
  await viewer.visit("?run=/live.jsonl&refresh=0.2#v=1&zoom=0:10");
  await expect(page.locator(".verdict")).toContainText(/warming up/i);
  await page.locator("#cell-1-2").click();
  await page.getByRole("grid").evaluate((grid) => (grid.scrollTop = 500));
  await expect.poll(() => live.replies.at(-1).status).toBe(304);

  live.failures.push(502, 429, 502);
  live.check(30);
  await expect(page.getByText(/HTTP 502.*last good data/)).toBeVisible();
  await expect(page.locator(".cell.mean")).toHaveCount(3);
  await expect(page.locator(".cell.mean")).toHaveText(["0.00", "0.10", "0.20", "0.30"]);
  await expect(page.getByText(/last good data/)).toHaveCount(0);
  expect(live.replies.findLast(({ status }) => status === 206).bytes).toBeLessThan(live.body.length / 3);
  await expect(page.getByRole("heading", { name: "Answers at step 10" })).toBeVisible();
  await expect(page.getByRole("button", { name: "Steps 0 to 10" })).toBeAttached();
  expect(await page.getByRole("grid").evaluate((grid) => grid.scrollTop)).toBe(500);

  live.add({ run: { status: "complete" } });
  await expect(page.locator("header .pill").first()).toHaveText("complete");
  const polls = live.replies.length;
  await page.waitForTimeout(1000);
  expect(live.replies).toHaveLength(polls);
});

test("polling pauses while the tab is hidden", async ({ page, viewer, server }) => {
  const live = liveFile(server);
  live.check(0);
  await viewer.visit("?run=/live.jsonl&refresh=0.1");
  const hide = (value) =>
    page.evaluate((value) => void Object.defineProperty(document, "hidden", { value, configurable: true }), value);
  await hide(true);
  await page.waitForTimeout(500);
  const polls = live.replies.length;
  live.check(10);
  await page.waitForTimeout(700);
  expect(live.replies).toHaveLength(polls);
  await hide(false);
  await expect(page.locator(".cell.mean")).toHaveCount(2);
});

test("a live run that has gone quiet says so", async ({ page, viewer, server }) => {
  liveFile(server, { updated_at: new Date(Date.now() - 3.5 * 3600_000).toISOString() }).check(0);
  await viewer.visit("?run=/live.jsonl");
  await expect(page.getByText("This run has stopped reporting: nothing new for 3 hours.")).toBeVisible();
});
