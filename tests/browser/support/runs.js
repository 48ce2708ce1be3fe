// Simulated runs.

import { check } from "./test.js";

/** One answer a cell. Of each four questions, one is never solved, one always, and two from a check of their own on. */
export function simulatedGrid(questions, checks) {
  return Array.from({ length: questions * checks }, (_, cell) => {
    const [at, question] = [Math.floor(cell / questions), cell % questions];
    const learnedAt = [Infinity, 0][question % 4] ?? 1 + Math.floor(((question / questions) * checks) / 2);
    return check(10 * at, `Question ${question}`, Number(at >= learnedAt), { prompt_id: `q${question}` });
  });
}
