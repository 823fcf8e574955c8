// Finds the key that holds an image's tag by what the templates do with it.
import { ANY_KEY } from '../templates/terms';
import { isPath, matchesPath, type Part } from '../templates/words';
import type { MapContext } from './context';
import { DIGEST_KEYS } from './layout';

const isColon = (part: Part): boolean => typeof part === 'string' && /^:[\w.-]*$/.test(part);

/** The key of the same map that the templates write as the tag after `repository`, whatever its name. */
export function findTagKeyInTemplates({ consumers, mergedValue }: MapContext, repository: string): string | undefined {
  const keys = consumers.flatMap(({ path, templates }) => {
    const mapPath = ['Values', ...path];
    return templates()
      .findWords([...mapPath, repository])
      .flatMap(({ parts }) => {
        const at = parts.findIndex((part) => matchesPath(part, [...mapPath, repository]));
        const next = at >= 0 && isColon(parts[at + 1]) ? parts.slice(at + 2).find(isPath) : undefined;
        return next && matchesPath(next.slice(0, -1), mapPath) ? next.slice(-1) : [];
      });
  });
  const candidates = keys.filter((key) => key !== ANY_KEY && !DIGEST_KEYS.includes(key));
  return candidates.find(mergedValue) ?? candidates.find((key) => mergedValue(key) !== undefined);
}
