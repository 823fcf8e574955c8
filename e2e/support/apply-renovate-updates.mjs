// Usage: node apply-renovate-updates.mjs RENOVATE_PACKAGE REPORT
// Renovate's local platform only looks updates up. This writes those of its report, with Renovate's own code.
import { readFileSync } from 'node:fs';

const [renovate, report] = process.argv.slice(2);
const { GlobalConfig } = await import(`${renovate}/dist/config/global.js`);
const { doAutoReplace } = await import(`${renovate}/dist/workers/repository/update/branch/auto-replace.js`);

GlobalConfig.set({ localDir: process.cwd() });
for (const [manager, files] of Object.entries(
  JSON.parse(readFileSync(report, 'utf8')).repositories.local.packageFiles,
)) {
  for (const { deps, ...file } of files) {
    for (const [depIndex, dep] of deps.entries()) {
      const update = dep.updates?.at(-1);
      if (!update) continue;
      const upgrade = { manager, autoReplaceGlobalMatch: true, ...file, ...dep, ...update, depIndex, baseDeps: deps };
      await doAutoReplace(upgrade, readFileSync(file.packageFile, 'utf8'), false);
    }
  }
}
