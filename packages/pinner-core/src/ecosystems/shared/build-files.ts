// The files that say which images a repository builds. This module loads no parser.
import { nameOf } from '../../util/paths';
import type { SourceFile } from '../../model/text';

/** For `Ecosystem.patterns`. */
export const BUILD_FILES = ['*compose*.yaml', '*compose*.yml', '*skaffold*.yaml', '*skaffold*.yml'];

const isNamed = (path: string, word: string): boolean => /\.ya?ml$/.test(path) && nameOf(path).includes(word);

export const isCompose = ({ path, text }: SourceFile): boolean =>
  isNamed(path, 'compose') && /\b(services|include)["']?[ \t]*:/.test(text);

export const isSkaffold = ({ path, text }: SourceFile): boolean =>
  text.includes('artifacts') && (isNamed(path, 'skaffold') || /^apiVersion: *["']?skaffold\//m.test(text));

/** For `Ecosystem.mayConcern`. */
export const mayBuild = (file: SourceFile): boolean => isCompose(file) || isSkaffold(file);
