// A list that is too long to show whole says what it leaves out.

import { check, expect, file, lines, row, test } from "./support/test.js";

const numbered = (length, make) => Array.from({ length }, (_, at) => make(at));

test("scalars of many modes can all be reached", async ({ page, viewer }) => {
  const series = [1, 2].map((step) => ({ step, value: step }));
  const scalars = Object.fromEntries(numbered(205, (at) => [`worker${at}`, { seconds: series }]));
  await viewer.show({ format: "rollscope", version: 1, scalars, rollouts: [row(1, "a", 1), row(2, "a", 0)] });
  const sections = page.getByRole("button", { name: /^Logged scalars: worker/ });
  await expect(sections).toHaveCount(200);
  await page.getByRole("button", { name: "Show more (5 left)" }).click();
  await expect(sections).toHaveCount(205);
});

test("a comparison counts the settings that it does not list", async ({ page, viewer, server }) => {
  const run = (value) => {
    const config = Object.fromEntries(numbered(503, (at) => [`setting${at}`, value]));
    return [{ run: { name: `run ${value}`, config } }, check(0, "a", value), check(0, "b", value)];
  };
  server.file("/other.jsonl", lines(run(0)));
  await viewer.show(run(1), "&against=/other.jsonl#tab=compare");
  await expect(page.locator(".settings tbody tr")).toHaveCount(500);
  await expect(page.getByText("Not shown: 3 more settings.")).toBeVisible();
});

test("the column mapper says how many columns it offers", async ({ page, viewer }) => {
  await page.setViewportSize({ width: 390, height: 500 });
  await viewer.visit();
  const table = [(at) => `a column with a rather long name ${at}`, String, String].map((cell) =>
    numbered(230, cell).join(","),
  );
  await viewer.pick(file("wide.csv", table.join("\n")));
  await expect(page.getByText("These are the first 200 of 230 columns.")).toBeVisible();
  const role = page.locator(".mapper select").first();
  await role.scrollIntoViewIfNeeded();
  await expect(role).toBeInViewport({ ratio: 0.9 });
});

test("the charts of slices say how many they draw, and each has room for its own", async ({ page, viewer }) => {
  const checkAt = (step) =>
    numbered(9, (at) => check(step, `Question ${at}`, step, { tags: { topic: `topic ${at}` } }));
  const training = [1, 2].flatMap((step) => ["a", "b"].map((topic) => row(step, topic, 1, { tags: { topic } })));
  await viewer.show([...[0, 1].flatMap(checkAt), ...training], "#slice=topic");
  await expect(page.locator(".chart", { hasText: "Training reward by slice" }).locator(".legend li")).toHaveText([
    "a",
    "b",
  ]);
  await expect(page.getByRole("row", { name: /^topic \d/ })).toHaveCount(9);
  await expect(page.getByText("A chart draws only its first 7 slices.")).toBeVisible();
});

test("the link to many leaked questions says how many it shows", async ({ page, viewer }) => {
  await viewer.show(numbered(60, (at) => [check(0, `Seen ${at}?`, 1), row(1, `Seen ${at}?`, 1)]).flat());
  await expect(page.getByRole("region", { name: "Leads" })).toContainText("Training has seen 60 validation questions");
  await page.getByRole("button", { name: "Show the first 50" }).click();
  await expect(page.locator(".count")).toHaveText("100 rollouts");
});
