// Files from the user: picked, dropped or followed.

/** @typedef {[path: string, file: Blob]} Found */

/** The date of a file from a picker may cost a call to the disk, which blocks the page. */
const MAX_FILES_DATED = 100;
const LISTING_TIMEOUT_SECONDS = 60;

/** A set of files, and a way to look at them again where the browser gives one. */
export class Picked {
  #isFromDisk;
  #lookAgain;
  /** @type {number[] | undefined} */
  #modifiedMs;

  /**
   * @param {Found[]} found
   * @param {boolean} isFromDisk False for files that a script may have made, whose dates mean nothing.
   * @param {() => Promise<Found[]>} [lookAgain]
   */
  constructor(found, isFromDisk, lookAgain) {
    found.sort(([a], [b]) => Number(a > b) - Number(a < b));
    this.paths = found.map(([path]) => path);
    this.files = found.map(([, file]) => file);
    this.canFollow = Boolean(lookAgain);
    this.#isFromDisk = isFromDisk;
    this.#lookAgain = lookAgain;
  }

  /** @param {Iterable<Blob>} files */
  static of(files, isFromDisk = false) {
    const pathOf = (/** @type {Blob} */ file) =>
      (file instanceof File && (file.webkitRelativePath || file.name)) || "run";
    return new Picked(
      [...files].map((file) => [pathOf(file), file]),
      isFromDisk,
    );
  }

  /** @param {() => Promise<Found[]>} look */
  static async following(look) {
    return new Picked(await look(), true, look);
  }

  get modifiedMs() {
    return (this.#modifiedMs ??= this.files.map((file) => (file instanceof File ? file.lastModified : 0)));
  }

  /** @param {string[]} [paths] All, if not given. */
  newestMs(paths) {
    const isKnown = this.#isFromDisk && (this.#modifiedMs || this.files.length <= MAX_FILES_DATED);
    if (!isKnown) return undefined;
    const wanted = paths && new Set(paths);
    const times = wanted ? this.modifiedMs.filter((_, at) => wanted.has(this.paths[at] ?? "")) : this.modifiedMs;
    return times.length ? times.reduce((newest, time) => Math.max(newest, time)) : undefined;
  }

  /** The files as they are now, or undefined when none has changed. */
  async changed() {
    if (!this.#lookAgain) return undefined;
    const now = await withTimeout(Picked.following(this.#lookAgain));
    const isSame = (/** @type {Blob} */ file, /** @type {number} */ at) =>
      now.paths[at] === this.paths[at] &&
      now.modifiedMs[at] === this.modifiedMs[at] &&
      now.files[at]?.size === file.size;
    return now.files.length === this.files.length && this.files.every(isSame) ? undefined : now;
  }
}

/**
 * A network drive may never answer.
 * @param {Promise<Picked>} listing
 * @returns {Promise<Picked>}
 */
function withTimeout(listing) {
  return new Promise((resolve, reject) => {
    const giveUp = () => reject(new Error(`the disk gave no answer for ${LISTING_TIMEOUT_SECONDS} seconds.`));
    const timer = setTimeout(giveUp, LISTING_TIMEOUT_SECONDS * 1000);
    listing.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/**
 * A trainer deletes old checkpoints at any time, so what a folder listed may be gone when its turn comes.
 * @param {Promise<Found[]>} walk
 * @returns {Promise<Found[]>}
 */
function unlessDeleted(walk) {
  return walk.catch((/** @type {unknown} */ error) => {
    if (error instanceof DOMException && error.name === "NotFoundError") return [];
    throw error;
  });
}

/**
 * @param {DataTransfer} transfer It is readable only while its event is being handled.
 * @returns {Promise<Picked>}
 */
export async function dropped(transfer) {
  const entries = [...transfer.items].filter((item) => item.kind === "file").map((item) => item.webkitGetAsEntry());
  const plain = Picked.of(transfer.files, true);
  if (!entries.length || !entries.every((entry) => entry !== null)) return plain;
  // Entries cannot be read on some pages (a saved file, for one), where the plain files still can.
  const picked = await Picked.following(async () => (await Promise.all(entries.map(walkEntry))).flat()).catch(
    () => plain,
  );
  return picked.paths.length ? picked : plain;
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<Found[]>}
 */
async function walkEntry(entry) {
  if (entry.isFile) {
    /** @type {File | undefined} */
    const file = await new Promise((resolve) =>
      /** @type {FileSystemFileEntry} */ (entry).file(resolve, () => resolve(undefined)),
    );
    return file ? [[entry.fullPath.replace(/^\//, ""), file]] : [];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return found.flat();
    const wanted = batch.filter(({ name }) => name !== ".git");
    found.push(...(await Promise.all(wanted.map((inner) => unlessDeleted(walkEntry(inner))))));
  }
}

/** @typedef {{showDirectoryPicker?: () => Promise<FileSystemDirectoryHandle>}} FolderAccess */

export const canFollowFolder = () => Boolean(/** @type {FolderAccess} */ (window).showDirectoryPicker);

/** @returns {Promise<Picked | undefined>} Undefined when the user closes the picker. */
export async function followFolder() {
  const folder = await /** @type {FolderAccess} */ (window).showDirectoryPicker?.().catch(() => undefined);
  return folder && Picked.following(() => walkHandle(folder, folder.name));
}

/**
 * @param {FileSystemDirectoryHandle} folder
 * @param {string} path
 * @returns {Promise<Found[]>}
 */
async function walkHandle(folder, path) {
  /** @type {[string, FileSystemFileHandle | FileSystemDirectoryHandle][]} */
  const entries = [];
  for await (const entry of folder.entries()) if (entry[0] !== ".git") entries.push(entry);
  /** @type {(entry: (typeof entries)[number]) => Promise<Found[]>} */
  const walk = async ([name, handle]) =>
    handle.kind === "file" ? [[`${path}/${name}`, await handle.getFile()]] : walkHandle(handle, `${path}/${name}`);
  return (await Promise.all(entries.map((entry) => unlessDeleted(walk(entry))))).flat();
}
