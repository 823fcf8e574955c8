// Runs every black-box case against the source, in this process. testing/README.md describes the format of a case.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readCases } from '../../../testing/case-file.mjs';
import { runInProcess } from '../../../testing/in-process.mjs';
import { runCase } from '../../../testing/steps.mjs';

const cases = readCases(join(__dirname, 'cases'));

// Once the last concurrent test has started and any one has ended, jest refuses to load a module. So load them all now.
const SOURCE = join(__dirname, '../src');
for (const path of readdirSync(SOURCE, { recursive: true }))
  if (/(?<!\.d|cli.main)\.ts$/.test(path)) require(join(SOURCE, path));
for (const name of ['@cdktf/hcl2json', 'ignore']) require(name);

test.concurrent.each(cases.map((each) => [each.name, each]))('%s', (_, each) => runCase(each, runInProcess));
