// A simulated run behind endpoints shaped like Castform's, as its client's source describes them.
//
// Four questions are checked at steps 0, 5 and 10, and each training prompt is drawn at steps 1 to `latestStep`, with
// two attempts each time. One external model has answered the questions.

export const RUN_PATH = "/v1/train/runs/run-1";

/** Fewer than the viewer asks for. */
const PAGE_SIZE = 3;
const ATTEMPTS = [0, 1];
const QUESTIONS = ["Name a river", "Name a mountain", "Name a desert", "Name an ocean"];

/**
 * A handler for `server.route("*", …)`. Changing its `state` (`status`, `latestStep`) moves the run on.
 *
 * @param {{token: string, status?: string, latestStep?: number, trainingPrompts?: number}} options
 */
export function castformRoutes({ token, status = "complete", latestStep = 10, trainingPrompts = 5 }) {
  const state = { status, latestStep };

  const steps = (mode) => {
    const all = Array.from({ length: state.latestStep + 1 }, (_, step) => step);
    return { train: all.slice(1), eval: all.filter((step) => step % 5 === 0) }[mode] ?? [0];
  };
  const prompts = (mode) =>
    mode === "train"
      ? Array.from({ length: trainingPrompts }, (_, at) => ({ id: `t${at}`, text: `Training task ${at}` }))
      : QUESTIONS.map((text, at) => ({ id: `q${at}`, text }));
  const reward = (mode, step, attempt) => (mode === "external-eval" ? 0.5 : Math.min(1, (step + 4 * attempt) / 16));
  const mean = (mode, step) => (reward(mode, step, 0) + reward(mode, step, 1)) / 2;

  function answer(path, query) {
    const mode = query.get("mode") ?? "";
    const isKnown =
      ["train", "eval"].includes(mode) || (mode === "external-eval" && query.get("externalEvalId") === "large-model");
    switch (path) {
      case "":
        return { id: "run-1", name: "simulated-bot", status: state.status, totalSteps: 20, launcherArgs: { lr: 1e-5 } };
      case "/details":
        return { latestStep: state.latestStep, modes: ["train", "eval", "external-eval"], errorCount: 1 };
      case "/scalars": {
        const series = (value) => steps(mode).map((step) => ({ step, value: value(step) }));
        return isKnown
          ? { "reward_stats/correct/reward/mean": series((step) => mean(mode, step)), kl: series((step) => step / 100) }
          : {};
      }
      case "/environment-logs": {
        const [level, content] = query.has("rolloutId") ? ["INFO", "graded"] : ["ERROR", "grader timed out"];
        return { logs: [{ createdAt: "2026-01-01T10:00:00Z", level, content, traceback: null }] };
      }
      case "/external-eval":
        return { evals: [{ id: "large-model" }] };
      case "/rollouts/summary": {
        const start = (Number(query.get("page")) - 1) * PAGE_SIZE;
        const rewardHistory = steps(mode).map((step) => ({ step, meanReward: mean(mode, step) }));
        const page = isKnown ? prompts(mode).slice(start, start + PAGE_SIZE) : [];
        return { data: page.map(({ id, text }) => ({ promptMessageId: id, promptText: `${text}…`, rewardHistory })) };
      }
      case "/rollouts/heatmap": {
        const cell = (step, attempt) => ({
          id: [mode, query.get("promptMessageId"), step, attempt].join("_"),
          step,
          totalReward: reward(mode, step, attempt),
        });
        return isKnown ? steps(mode).flatMap((step) => ATTEMPTS.map((attempt) => cell(step, attempt))) : [];
      }
      default:
        return transcript(...(path.match(/^\/rollouts\/([^/]+)\/details$/)?.[1].split("_") ?? []));
    }
  }

  function transcript(mode, promptId, step, attempt) {
    const prompt = prompts(mode).find(({ id }) => id === promptId);
    const totalReward = reward(mode, Number(step), Number(attempt));
    return (
      prompt && {
        promptMessages: [{ role: "user", content: `${prompt.text}, in one word.` }],
        messages: [{ role: "assistant", content: `Attempt ${attempt} at ${promptId}, step ${step}` }],
        rewards: [{ name: "correct", value: totalReward }],
        totalReward,
        step: Number(step),
      }
    );
  }

  function handler(request, response) {
    const { pathname, searchParams } = new URL(request.url, "http://localhost");
    response.setHeader("access-control-allow-origin", "*");
    response.setHeader("access-control-allow-headers", "authorization");
    const send = (code, body) =>
      response.writeHead(code, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (request.method === "OPTIONS") return response.writeHead(204).end();
    if (request.headers.authorization !== `Bearer ${token}`) return send(401, { error: "unauthorized" });
    const body = pathname.startsWith(RUN_PATH) && answer(pathname.slice(RUN_PATH.length), searchParams);
    return body ? send(200, body) : send(404, { error: "not found" });
  }

  return Object.assign(handler, { state });
}
