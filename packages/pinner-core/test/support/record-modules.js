// Preloaded with `node -r`: when the process exits, appends the path of each loaded module to the file MODULE_LOG.
const { appendFileSync } = require('node:fs');

process.on('exit', () => appendFileSync(process.env.MODULE_LOG, `${Object.keys(require.cache).join('\n')}\n`));
