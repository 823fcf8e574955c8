// The files that say which images a repository builds. This module loads no parser.
import type { SourceFile } from '../model/text';
import { nameOf } from '../util/paths';

export const COMPOSE_FILES = ['*compose*.yaml', '*compose*.yml'];

export const BUILD_FILES = [...COMPOSE_FILES, '*skaffold*.yaml', '*skaffold*.yml'];

export const isYaml = (path: string): boolean => /\.ya?ml$/.test(path);

const isNamed = (path: string, word: string): boolean => isYaml(path) && nameOf(path).includes(word);

export const hasBuildFileName = (path: string): boolean => isNamed(path, 'compose') || isNamed(path, 'skaffold');

export const isCompose = ({ path, text }: SourceFile): boolean =>
  isNamed(path, 'compose') && /\b(services|include)["']?[ \t]*:/.test(text);

export const isSkaffold = ({ path, text }: SourceFile): boolean =>
  text.includes('artifacts') && (isNamed(path, 'skaffold') || /^apiVersion: *["']?skaffold\//m.test(text));
