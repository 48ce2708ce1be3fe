// Files from the user: picked, dropped or followed.

/** @typedef {[path: string, file: Blob]} Found */

/** A set of files, and a way to look at them again where the browser gives one. */
export class Picked {
  #lookAgain;

  /**
   * @param {Found[]} found
   * @param {() => Promise<Found[]>} [lookAgain]
   */
  constructor(found, lookAgain) {
    found.sort(([a], [b]) => Number(a > b) - Number(a < b));
    this.paths = found.map(([path]) => path);
    this.files = found.map(([, file]) => file);
    this.canFollow = Boolean(lookAgain);
    this.#lookAgain = lookAgain;
  }

  /** @param {Iterable<Blob>} files */
  static of(files) {
    const pathOf = (/** @type {Blob} */ file) =>
      (file instanceof File && (file.webkitRelativePath || file.name)) || "run";
    return new Picked([...files].map((file) => [pathOf(file), file]));
  }

  /** @param {() => Promise<Found[]>} look */
  static async following(look) {
    return new Picked(await look(), look);
  }

  /** The files as they are now, or undefined when none has changed. */
  async changed() {
    const now = this.#lookAgain && (await Picked.following(this.#lookAgain));
    return now && now.#stamp() !== this.#stamp() ? now : undefined;
  }

  #stamp() {
    return this.files.map((file, at) => [this.paths[at], file.size, file instanceof File && file.lastModified]).join();
  }
}

/**
 * @param {DataTransfer} transfer It is readable only while its event is being handled.
 * @returns {Promise<Picked>}
 */
export async function dropped(transfer) {
  const entries = [...transfer.items].filter((item) => item.kind === "file").map((item) => item.webkitGetAsEntry());
  const plain = Picked.of(transfer.files);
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
    found.push(...(await Promise.all(batch.filter(({ name }) => name !== ".git").map(walkEntry))));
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
  /** @type {Found[][]} */
  const found = [];
  for await (const [name, handle] of folder.entries()) {
    if (handle instanceof FileSystemFileHandle) found.push([[`${path}/${name}`, await handle.getFile()]]);
    else if (name !== ".git") found.push(await walkHandle(handle, `${path}/${name}`));
  }
  return found.flat();
}
