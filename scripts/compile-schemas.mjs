// Compiles the schemas to plain functions, so that no run pays for loading ajv.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import standaloneCode from 'ajv/dist/standalone/index.js';

const DECLARATION = `import type { ValidateFunction } from 'ajv';
declare const validate: ValidateFunction;
export default validate;
`;

export function compileSchemas(schemas, output) {
  mkdirSync(output, { recursive: true });
  for (const name of ['config', 'lock', 'baseline', 'contents']) {
    // Only the configuration's messages need the schema, to suggest the nearest known key.
    const detail = { verbose: name === 'config', allErrors: name === 'config' };
    const ajv = new Ajv({
      code: { source: true, esm: true },
      useDefaults: true,
      unicode: false,
      logger: false,
      ...detail,
    });
    const validate = ajv.compile(JSON.parse(readFileSync(join(schemas, `pinner.${name}.schema.json`), 'utf8')));
    writeFileSync(join(output, `validate-${name}.js`), standaloneCode(ajv, validate));
    writeFileSync(join(output, `validate-${name}.d.ts`), DECLARATION);
  }
}
