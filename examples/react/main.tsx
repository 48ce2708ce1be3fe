// Add the package with `npm install <its tarball or git URL>`, and put a run in public/run.json.
import "rollscope";

import { type HTMLAttributes, type Ref, StrictMode, useEffect, useRef, useState } from "react";
import { createRoot } from "react-dom/client";
import type { RollscopeAttributes, RollscopeView } from "rollscope";

declare module "react" {
  namespace JSX {
    interface IntrinsicElements {
      "rollscope-view": HTMLAttributes<RollscopeView> & RollscopeAttributes & { ref?: Ref<RollscopeView> };
    }
  }
}

function Experiment({ src }: { src: string }) {
  const viewer = useRef<RollscopeView>(null);
  const [step, setStep] = useState<number | null>(null);
  useEffect(() => {
    const view = viewer.current;
    const onLoad = async () => setStep((await view?.report())?.verdict.recommended_step ?? null);
    view?.addEventListener("rollscope-load", onLoad);
    return () => view?.removeEventListener("rollscope-load", onLoad);
  }, []);
  return (
    <main>
      <h1>{step === null ? "Experiment" : `Deploy step ${step}`}</h1>
      <rollscope-view
        id="run"
        ref={viewer}
        src={src}
        refresh={15}
        panel="grid"
        inspector="off"
        style={{ height: "auto" }}
      >
        <p slot="error">We could not load these results.</p>
      </rollscope-view>
      <rollscope-view shares="run" panel="deepdive" style={{ height: 560, marginTop: 16 }}>
        <span slot="error" />
      </rollscope-view>
    </main>
  );
}

createRoot(document.getElementById("app")!).render(
  <StrictMode>
    <Experiment src="/run.json" />
  </StrictMode>,
);
