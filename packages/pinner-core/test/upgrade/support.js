import { runInProcess } from '../../../../testing/in-process.mjs';
import { onCleanup, scratch } from '../../../../testing/jest.mjs';
import { ReleaseHost } from '../../../../testing/release-host.mjs';
import { reportErrors } from '../support/report-schema';

export const NET = 'fernlab/net/aws';

export async function startHost(...hosts) {
  const host = await ReleaseHost.start(...hosts);
  onCleanup(() => host.close());
  return host;
}

/** A repository with `expectRun`, which gives the output of a command, and `json`, which gives its checked report. */
export function workspace(host, files, env) {
  const repo = scratch(files, { ...host.env, ...env });
  async function run(code, line, options) {
    const result = await runInProcess(repo, line.split(' '), options);
    expect([line, result.code, result.output, host.strays]).toEqual([line, code, expect.any(String), []]);
    return result;
  }
  return Object.assign(repo, {
    expectRun: async (...args) => (await run(...args)).output,
    async json(code, line) {
      const report = JSON.parse((await run(code, `${line} --format json`)).stdout);
      if (!report.errors) expect(reportErrors(report)).toEqual([]);
      return report;
    },
    exportSbom: async (code, format) => JSON.parse((await run(code, `audit --format ${format}`)).stdout),
    entries: (path = 'pinner.lock.json') => JSON.parse(repo.read(path)).entries,
  });
}

export const chartWith = (...dependencies) =>
  `apiVersion: v2\nname: shop\nversion: 0.1.0\ndependencies:\n${dependencies.map((each) => `  - {${each}, repository: "https://charts.example.test/stable"}\n`).join('')}`;

export const workflow = (...uses) =>
  `jobs:\n  test:\n    steps:\n${uses.map((each) => `      - uses: ${each}\n`).join('')}`;
