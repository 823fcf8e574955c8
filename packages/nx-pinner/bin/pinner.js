#!/usr/bin/env node
require('../dist/core/cli.js').main();
