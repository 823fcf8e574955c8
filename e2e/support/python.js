// A scratch repository whose Python tools know one loopback index, and no other host.
import { delimiter, dirname } from 'node:path';
import { onCleanup, scratch, upstream } from '../../testing/jest.mjs';
import { PythonIndex } from './python-index.js';
import { tool, TOOLS_PATH } from './tools.js';

/** Starts an index that offers each of `names` in each of `versions`. */
export async function pythonIndex(names, versions, options) {
  const index = await PythonIndex.start(options);
  onCleanup(() => index.close());
  for (const name of names) for (const version of versions) index.publish(name, version, { extras: ['fast'] });
  return index;
}

export async function pythonRepository(index, files) {
  return scratch(files, {
    ...(await upstream()).env,
    PATH: [dirname(tool('python')), TOOLS_PATH, dirname(tool('pdm/bin/pdm'))].join(delimiter),
    PIP_INDEX_URL: index.url,
    PIP_DISABLE_PIP_VERSION_CHECK: '1',
    UV_DEFAULT_INDEX: index.url,
    UV_PYTHON_DOWNLOADS: 'never',
    POETRY_KEYRING_ENABLED: 'false',
    PDM_PYPI_URL: index.url,
    PDM_CHECK_UPDATE: 'false',
  });
}
