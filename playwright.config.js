import { defineConfig } from "@playwright/test";

import { chromiumOptions, firefoxDownloads, firefoxPath } from "./tests/browser/support/browsers.js";

export default defineConfig({
  testDir: "tests/browser",
  workers: 2,
  // A test that passes only the second time is listed as flaky.
  retries: process.env.CI ? 1 : 0,
  timeout: 90_000,
  expect: { timeout: 15_000 },
  reporter: "list",
  use: { viewport: { width: 1440, height: 900 }, actionTimeout: 15_000 },
  projects: [
    { name: "chromium", use: { launchOptions: chromiumOptions } },
    {
      // Mozilla's own build, over WebDriver BiDi. From 1.65 on, Playwright sends a command that Firefox 157 lacks.
      name: "firefox",
      use: {
        browserName: "firefox",
        channel: "moz-firefox",
        launchOptions: { executablePath: firefoxPath, downloadsPath: firefoxDownloads },
      },
      testMatch: /\/(grid|validation|transcripts|exports)\.spec\.js/,
      grepInvert: /@chromium/,
    },
  ],
});
