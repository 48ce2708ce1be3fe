import { defineConfig } from "@playwright/test";

import { chromiumOptions } from "./tests/browser/support/browsers.js";

export default defineConfig({
  testDir: "tests/browser",
  workers: 2,
  // A test that passes only the second time is listed as flaky.
  retries: process.env.CI ? 1 : 0,
  timeout: 90_000,
  expect: { timeout: 15_000 },
  reporter: "list",
  use: { viewport: { width: 1440, height: 900 }, launchOptions: chromiumOptions, actionTimeout: 15_000 },
});
