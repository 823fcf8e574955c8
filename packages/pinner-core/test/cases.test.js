// Runs every black-box case against the source, in this process. testing/README.md describes the format of a case.
import { join } from 'node:path';
import { readCases } from '../../../testing/case-file.mjs';
import { runInProcess } from '../../../testing/in-process.mjs';
import { runCase } from '../../../testing/steps.mjs';

const cases = readCases(join(__dirname, 'cases'));

test.concurrent.each(cases.map((each) => [each.name, each]))('%s', (_, each) => runCase(each, runInProcess));
