// What `tools/bundle.js` provides at build time.

declare module "glue:web" {
  /** The page's half of the WebAssembly module: see `src/web/embed.rs`. */
  export interface Viewer {
    set(name: string, value: string | undefined): void;
    open(source: string | object, isFromHost: boolean): Promise<void>;
    report(): Promise<string>;
    search(text: string): Promise<number>;
    export(kind: string): Promise<Blob>;
    state(): string;
    share(parent: HTMLElement): SharedPanel;
    restoreRival(files: object): Promise<void>;
    restoreDataset(files: object, validationPaths: string[]): Promise<void>;
    unmount(): void;
  }
  export interface SharedPanel {
    set(name: string, value: string): void;
    unmount(): void;
  }
  /** The engine's half: see `src/web/platform`. */
  export interface EngineServer {
    ask(id: number, request: Uint8Array, files: Blob[]): Promise<Uint8Array | undefined>;
    cancel(id: number): void;
  }
  interface Bindings {
    (options: { module_or_path: WebAssembly.Module }): Promise<WebAssembly.Exports>;
    Viewer: new (parent: HTMLElement, bridge: object) => Viewer;
    EngineServer: new (bridge: object) => EngineServer;
  }
  /** Each call gives bindings for an instance of their own. */
  export default function glue(): Bindings;
}

declare module "glue:parquet" {
  /** See `src/bin/parquet.rs`. */
  interface Decoder {
    wanted(): Float64Array;
    push(bytes: Uint8Array): void;
    next_lines(): Uint8Array | undefined;
    free(): void;
  }
  interface Bindings {
    (options: { module_or_path: WebAssembly.Module }): Promise<{ memory: WebAssembly.Memory }>;
    Decoder: new (sizeBytes: number) => Decoder;
  }
  export default function glue(): Bindings;
}

declare module "glue:markdown" {
  interface Bindings {
    (options: { module_or_path: WebAssembly.Module }): Promise<unknown>;
    markdown_nodes(text: string): Uint8Array;
  }
  export default function glue(): Bindings;
}

declare module "*.css" {
  const text: string;
  export default text;
}

declare module "*.html" {
  const text: string;
  export default text;
}
