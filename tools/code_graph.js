// Which functions of a linked WebAssembly module can run before any gate has been passed.
//
// The linker's relocations name everything that a function or a constant refers to, function pointers
// and vtables included. The format: https://github.com/WebAssembly/tool-conventions/blob/main/Linking.md

const SECTION = { custom: 0, exports: 7, code: 10, data: 11 };
const SYMBOL = { function: 0, data: 1, section: 3 };
const FLAG = { undefined: 0x10, explicitName: 0x40 };
const SYMBOL_TABLE = 8;
/** The relocation whose index is a type's, not a symbol's. */
const TYPE_INDEX = 6;
const WITH_ADDEND = new Set([3, 4, 5, 8, 9, 11, 14, 15, 16, 17, 21, 22, 23, 25]);

/** A function's body, or a constant. `start` and `end` are offsets within its section. */
/** @typedef {{start: number, end: number, names: string[], uses: Node[]}} Node */

class Cursor {
  at = 0;

  /** @param {Buffer} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  get isDone() {
    return this.at >= this.bytes.length;
  }

  /** An unsigned LEB128. It passes over a signed one just as well. */
  number() {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.bytes.readUInt8(this.at++);
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  /** Bytes that follow their length. */
  sized() {
    const length = this.number();
    return this.bytes.subarray(this.at, (this.at += length));
  }

  /** @returns {Node} */
  node() {
    const { length } = this.sized();
    return { start: this.at - length, end: this.at, names: [], uses: [] };
  }

  /**
   * @template T
   * @param {() => T} item
   */
  list(item) {
    return Array.from({ length: this.number() }, item);
  }
}

/**
 * Sections, or subsections, by id. A custom section goes by its name.
 * @param {Buffer} bytes
 */
function sectionsOf(bytes) {
  /** @type {Map<number | string, Cursor>} */
  const found = new Map();
  for (const file = new Cursor(bytes); !file.isDone;) {
    const [id, section] = [file.number(), new Cursor(file.sized())];
    found.set(id === SECTION.custom ? section.sized().toString() : id, section);
  }
  return (/** @type {number | string} */ key) => found.get(key) ?? fail(`the module has no section ${key}`);
}

/**
 * @param {string} cause
 * @returns {never}
 */
function fail(cause) {
  throw new Error(`Cannot split the code: ${cause}.`);
}

/**
 * The names of the functions that only a gate leads to. A gate has `marker` in its name.
 * @param {Buffer} wasm Linked with `--emit-relocs`.
 * @param {string} marker
 * @returns {string[]}
 */
export function behindGates(wasm, marker) {
  const section = sectionsOf(wasm.subarray(8));
  const [code, data, linking] = [section(SECTION.code), section(SECTION.data), section("linking")];
  const imports = WebAssembly.Module.imports(new WebAssembly.Module(new Uint8Array(wasm)));
  const importCount = imports.filter(({ kind }) => kind === "function").length;
  const functions = code.list(() => code.node());
  const segments = data.list(() => {
    // Active, at `i32.const offset; end`.
    if (data.number() !== 0 || data.number() !== 0x41) fail("a data segment has no fixed place");
    data.number();
    data.number();
    return data.node();
  });

  /** @type {Node[]} */
  const constants = [];
  const exports = section(SECTION.exports);
  const roots = exports
    .list(() => {
      exports.sized();
      const [kind, index] = [exports.number(), exports.number()];
      return kind === SYMBOL.function ? (functions[index - importCount] ?? []) : [];
    })
    .flat();
  const table = sectionsOf(linking.bytes.subarray(linking.at + 1))(SYMBOL_TABLE);
  const symbols = table.list(() => {
    const [kind, flags] = [table.number(), table.number()];
    const isDefined = !(flags & FLAG.undefined);
    if (kind === SYMBOL.data) {
      const names = [table.sized().toString()];
      if (!isDefined) return undefined;
      const start = (segments[table.number()]?.start ?? Infinity) + table.number();
      const constant = { start, end: start + table.number(), names, uses: [] };
      constants.push(constant);
      return constant;
    }
    const index = table.number();
    const name = kind !== SYMBOL.section && (isDefined || flags & FLAG.explicitName) ? table.sized().toString() : "";
    const body = kind === SYMBOL.function ? functions[index - importCount] : undefined;
    body?.names.push(name);
    return body;
  });

  for (const [name, nodes] of Object.entries({ "reloc.CODE": functions, "reloc.DATA": constants })) {
    const relocations = section(name);
    relocations.number();
    const uses = relocations.list(() => {
      const [type, offset, index] = [relocations.number(), relocations.number(), relocations.number()];
      if (WITH_ADDEND.has(type)) relocations.number();
      return { offset, used: type === TYPE_INDEX ? undefined : symbols[index] };
    });
    roots.push(...connect(nodes, uses));
  }

  const gates = new Set(functions.filter(({ names }) => names.some((name) => name.includes(marker))));
  if (!gates.size) fail(`no function is named ${marker}`);
  const reached = new Set(roots);
  for (const node of reached) for (const used of node.uses) if (!gates.has(used)) reached.add(used);
  // A name that two functions share could be taken for the wrong one.
  const kept = new Set([...reached].flatMap(({ names }) => names));
  return functions.filter(({ names }) => !names.some((name) => kept.has(name))).flatMap(({ names }) => names);
}

/**
 * Gives each use to the nodes that it lies in, and returns what is used from outside all of them.
 * @param {Node[]} nodes
 * @param {{offset: number, used: Node | undefined}[]} uses
 */
function connect(nodes, uses) {
  const waiting = nodes.toSorted((a, b) => b.start - a.start);
  /** @type {Node[]} */
  let around = [];
  return uses
    .toSorted((a, b) => a.offset - b.offset)
    .flatMap(({ offset, used }) => {
      for (let next; (next = waiting.at(-1)) && next.start <= offset; waiting.pop()) around.push(next);
      around = around.filter(({ end }) => offset < end);
      if (used) for (const node of around) node.uses.push(used);
      return used && !around.length ? [used] : [];
    });
}

/**
 * The module without the linker's sections, which later tools copy along unread.
 * @param {Buffer} wasm
 */
export function withoutRelocations(wasm) {
  const [file, kept] = [new Cursor(wasm), [wasm.subarray(0, 8)]];
  for (file.at = 8; !file.isDone;) {
    const [start, id, section] = [file.at, file.number(), new Cursor(file.sized())];
    const isLinkers = id === SECTION.custom && /^(linking|reloc\.)/.test(section.sized().toString());
    if (!isLinkers) kept.push(wasm.subarray(start, file.at));
  }
  return Buffer.concat(kept);
}
