// Opens the page of `audit --format html` in the real Chromium.
import { pathToFileURL } from 'node:url';
import { launchChromium } from '../testing/chromium.mjs';
import { scratch } from '../testing/jest.mjs';
import { tool } from './support/tools';
import { stack } from './support/turborepo';

const ODD = `<img src=x onerror="document.title='run'">&amp;'"</script>`;
const ODD_FOLDER = ODD.replace('/', '');

const FILES = {
  ...Object.fromEntries(['dev', 'staging', 'prod', ODD_FOLDER].map((name) => [`${name}/project.json`, '{}'])),
  'dev/main.tf': stack('5.10.0'),
  'staging/main.tf': stack('5.9.0').replace('"net"', '"vpc"'),
  'prod/main.tf': stack('~> 5.1'),
  'prod/Dockerfile': `FROM redis:7@sha256:${'a'.repeat(64)}\n`,
  [`${ODD_FOLDER}/Dockerfile`]: `# pinner:ignore ${ODD}\nFROM node:22\n`,
};

let browser;
beforeAll(async () => {
  browser = await launchChromium(tool('chromium/usr'), scratch().home);
});
afterAll(() => browser?.close());

async function open(files, options) {
  const repo = scratch(files);
  repo.write({ '~/audit.html': (await repo.pinner('audit', '--format', 'html')).stdout });
  const page = await browser.newPage(options);
  const events = [];
  page.on('request', (request) => events.push(request.url()));
  page.on('console', (message) => events.push(message.text()));
  page.on('pageerror', (error) => events.push(error.message));
  const url = pathToFileURL(repo.path('~/audit.html')).href;
  await page.goto(url);
  return { page, url, events };
}

const listPlaces = (page) => page.locator('#references tbody tr:visible td:nth-child(6)').allTextContents();

/** Each row of the matrix, with a cell as its version and its colour. */
const readMatrix = (page) =>
  page
    .locator('#matrix tr')
    .evaluateAll((rows) =>
      rows.map((row) =>
        [...row.cells].map((cell) =>
          [cell.firstChild?.textContent, cell.querySelector('span')?.className].filter(Boolean).join(' '),
        ),
      ),
    );

test('the matrix shows which projects have the newest pin of a dependency', async () => {
  const { page } = await open(FILES);
  expect(await readMatrix(page)).toEqual([
    ['Dependency', ODD_FOLDER, 'dev', 'prod', 'staging'],
    ['fernlab/net/aws', '', '5.10.0 newest', '~> 5.1 floating', '5.9.0 older'],
    ['node', '22 other', '', '', ''],
    ['redis', '', '', '7 newest', ''],
  ]);
  expect(await page.locator('#matrix small').first().textContent()).toBe('terraform, 1 of 3 on the newest pin');
});

test('a repository of one project has its folders as the columns', async () => {
  const { page } = await open({ 'a/main.tf': stack('5.1.0'), 'b/main.tf': stack('5.1.0') });
  expect((await readMatrix(page))[0]).toEqual(['Dependency', 'a', 'b']);
});

test('the search and the filters narrow the list and the matrix', async () => {
  const { page } = await open(FILES);
  await page.getByLabel('search').fill('FERNLAB 5.');
  expect(await listPlaces(page)).toEqual(['dev/main.tf:3:3', 'prod/main.tf:3:3', 'staging/main.tf:3:3']);
  await page.getByLabel('status').selectOption('pinned');
  await page.getByLabel('project').selectOption('staging');
  expect(await listPlaces(page)).toEqual(['staging/main.tf:3:3']);
  expect(await readMatrix(page)).toEqual([
    ['Dependency', 'staging'],
    ['fernlab/net/aws', '5.9.0 older'],
  ]);
  await page.getByLabel('ecosystem').selectOption('docker');
  expect(await page.locator('#shown').textContent()).toBe('0 of 5 references');
});

test("it loads nothing else, and a user's text stays text", async () => {
  const { page, url, events } = await open(FILES);
  await page.getByLabel('project').selectOption(ODD_FOLDER);
  expect(await listPlaces(page)).toEqual([`${ODD_FOLDER}/Dockerfile:2:6`]);
  expect(await page.locator('#references tbody tr:visible').textContent()).toContain(ODD);
  expect([await page.locator('img').count(), await page.title(), events]).toEqual([0, 'pinner audit', [url]]);
});

test('without JavaScript it still lists every reference', async () => {
  const { page } = await open(FILES, { javaScriptEnabled: false });
  expect(await listPlaces(page)).toHaveLength(5);
});
