// The main thread's longest task on runs that are large in one way each.
/* global within, frame, fresh, picked, until, view */

import { writeFileSync } from "node:fs";

import { kept } from "./harness.js";

const rows = (name, count, row) =>
  kept(name, (path) =>
    writeFileSync(path, Array.from({ length: count }, (_, at) => JSON.stringify(row(at))).join("\n")),
  );
const wobble = (at) => ((at * 7919) % 1000) / 1000;

/** Runs in the page. */
async function scroll([selector, across, down]) {
  await until(() => within(selector));
  for (let frames = 0; frames < 90; frames++) {
    within(selector).scrollBy(across, down);
    await frame();
  }
}

export async function smoothness({ page, pick, longestTask }) {
  const cases = {
    "a grid of 5,000 questions by 200 checks, scrolled": [
      rows("grid.jsonl", 1_000_000, (at) => ({
        split: "eval",
        step: Math.floor(at / 5000),
        prompt: `Question ${at % 5000}`,
        reward: wobble(at + Math.floor(at / 5000) ** 2),
      })),
      "tab=validation",
      () => page.evaluate(scroll, [".timeline .grid", 60, 90]),
    ],
    "the same grid zoomed in, and scrolled both ways": [
      kept("grid.jsonl"),
      "tab=validation&numbers=1",
      () => page.evaluate(scroll, [".timeline .grid", 60, 90]),
    ],
    "curves of 100,000 steps, with the pointer moving over them": [
      rows("steps.jsonl", 100_000, (at) => ({ step: at, prompt: "p", reward: wobble(at), tokens: 100 + (at % 97) })),
      "tab=training",
      async () => {
        await page.locator(".plot .line").first().waitFor({ state: "attached" });
        await page.mouse.move(100, 380);
        await page.mouse.move(650, 380, { steps: 60 });
      },
    ],
    "a heatmap of 256 attempts by 100 steps, scrolled": [
      rows("attempts.jsonl", 25_600, (at) => ({ step: Math.floor(at / 256), prompt_id: "p", reward: wobble(at) })),
      "tab=rollouts&prompt=train:p",
      () => page.evaluate(scroll, [".heatmap .grid", 30, 60]),
    ],
    "a list of 100,000 rollouts, scrolled": [
      kept("steps.jsonl"),
      "tab=rollouts&flat=1",
      () => page.evaluate(scroll, [".list", 0, 150]),
    ],
    "one 5 MB transcript, opened and scrolled": [
      rows("long.jsonl", 1, () => ({
        step: 1,
        prompt_id: "p",
        reward: 1,
        completion: "Some more thinking, step by step.\n".repeat(150_000),
      })),
      "tab=rollouts&rollout=train:1:1:p",
      () =>
        page.evaluate(() => until(() => within(".piece"))).then(() => page.evaluate(scroll, [".side-body", 0, 150])),
    ],
  };
  const results = [];
  for (const [name, [path, state, use]] of Object.entries(cases)) {
    await pick(path);
    await page.evaluate(async () => {
      await fresh();
      view.state = "tab=logs";
      await view.open(picked());
    });
    const task = await longestTask(() => page.evaluate((state) => (view.state = state), state).then(use));
    results.push({ what: `Longest main-thread task: ${name}`, ...task });
  }
  return results;
}
