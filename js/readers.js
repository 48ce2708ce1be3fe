// Reads blobs and streams for the engine, a chunk at a time.

/** A range up to this size is read in one piece; a stream costs more to set up than it saves. */
const ONE_PIECE_BYTES = 1 << 19;
const STREAM_PIECE_BYTES = 1 << 21;
/** A long read stops this often, to let other queries (or the page) run. */
const TURN_MS = 10;

/**
 * A piece is good only until the next call, so that its memory can be used again or given back.
 * @typedef {{next: () => Promise<Uint8Array | undefined>, close: () => void}} Reader
 */

/**
 * @param {Blob} blob
 * @param {number} start
 * @param {number} end
 * @returns {Reader}
 */
export function readBlob(blob, start, end) {
  // Slicing a file costs a call to the browser's own process.
  const rest = start === 0 && end === blob.size ? blob : blob.slice(start, end);
  if (rest.size > ONE_PIECE_BYTES) {
    const { read, close } = pieces(rest.stream());
    return {
      async next() {
        // A stream reports a changed file as a network error; a plain read names the cause.
        const value = await read().catch(async (/** @type {unknown} */ error) => {
          await blob.slice(start, start + 1).arrayBuffer();
          throw error;
        });
        return takeTurns(value);
      },
      close,
    };
  }
  let isRead = !rest.size;
  return {
    async next() {
      if (isRead) return undefined;
      isRead = true;
      return new Uint8Array(await rest.arrayBuffer());
    },
    close() {},
  };
}

/**
 * @param {ReadableStream<Uint8Array> | undefined} stream A response's body, if it has one.
 * @returns {Reader}
 */
export function readStream(stream) {
  const reader = stream?.getReader();
  return {
    next: async () => takeTurns((await reader?.read())?.value),
    close: () => void reader?.cancel().catch(() => {}),
  };
}

/** @type {ArrayBuffer | undefined} That of a stream that has closed. A search may read thousands of files. */
let spareBuffer;

/**
 * Where the browser can, each piece lands in the buffer of the one before, which saves allocating it.
 * @param {ReadableStream<Uint8Array>} stream
 */
function pieces(stream) {
  try {
    const reader = stream.getReader({ mode: "byob" });
    let buffer = spareBuffer ?? new ArrayBuffer(STREAM_PIECE_BYTES);
    spareBuffer = undefined;
    const read = async () => {
      const { value, done } = await reader.read(new Uint8Array(buffer));
      if (value) buffer = value.buffer;
      return done ? undefined : value;
    };
    const close = () => {
      // While a read is under way, the stream has the buffer.
      if (buffer.byteLength) spareBuffer = buffer;
      reader.cancel().catch(() => {});
    };
    return { read, close };
  } catch {
    const reader = stream.getReader();
    return { read: async () => (await reader.read()).value, close: () => void reader.cancel().catch(() => {}) };
  }
}

let turnStartMs = 0;

export const isTurnOver = () => performance.now() - turnStartMs > TURN_MS;

export async function nextTurn() {
  // A message, because a timer is slowed down in a hidden tab.
  const { port1, port2 } = new MessageChannel();
  await new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
  port1.close();
  turnStartMs = performance.now();
}

/**
 * @template T
 * @param {T} value
 * @returns {Promise<T>}
 */
export async function takeTurns(value) {
  if (isTurnOver()) await nextTurn();
  return value;
}
