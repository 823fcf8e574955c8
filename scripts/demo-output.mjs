// How the demo prints its steps.
import { styleText } from 'node:util';

const paint = (style, text) => (process.stdout.isTTY && !process.env.NO_COLOR ? styleText(style, text) : text);

export function step(title) {
  console.log(`\n${paint(['bold', 'cyan'], `== ${title}`)}`);
}

export function show(command, output) {
  const lines = output.split('\n').filter((line) => line.trim() !== '');
  console.log([paint('bold', `$ ${command}`), ...lines.map((line) => `  ${line}`)].join('\n'));
}
