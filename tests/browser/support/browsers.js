// Finds the browsers that are installed.

import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";

const onPath = (...names) =>
  names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name))).find(existsSync);

/** Without a path, Playwright uses the Chromium that it installed itself. */
export const chromiumOptions = {
  executablePath: process.env.CHROMIUM ?? onPath("chromium", "chromium-browser", "google-chrome"),
  args: ["--disable-gpu", "--disable-quic"],
};

export const firefoxPath = process.env.FIREFOX ?? onPath("firefox-esr", "firefox");

/** Of this worker's Firefox, whose downloads Playwright is not told of. */
export const firefoxDownloads = resolve(`test-results/firefox-downloads-${process.pid}`);
