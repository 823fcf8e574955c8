/// <reference lib="dom" />
/// <reference lib="dom.iterable" />

/**
 * Runs in the browser: filters the table of references, and draws the matrix from the rows that are left. The page
 * holds this function's source, so the function must use nothing from outside itself.
 */
export function runPage(): void {
  const MAX_ROWS = 200;
  const MAX_COLUMNS = 150;
  type Use = Record<'status' | 'ecosystem' | 'column' | 'dependency' | 'version', string> & { baseline?: string };

  const find = <T extends HTMLElement>(selector: string): T => document.querySelector(selector) as T;
  const [search, matrix] = [find<HTMLInputElement>('#search'), find<HTMLTableElement>('#matrix')];
  const filters = { status: '#status', ecosystem: '#ecosystem', column: '#project, #folder' };
  const rows = [...document.querySelectorAll<HTMLTableRowElement>('#references tbody tr')].map((element) => {
    const use = { ...element.dataset } as Use;
    const texts = [use.dependency, ...[...element.cells].map((cell) => cell.textContent)];
    return { element, use, text: texts.join(' ').toLowerCase() };
  });

  const isPinned = ({ status }: Use): boolean => status === 'pinned' || status === 'attested';
  const floats = ({ status, baseline }: Use): boolean => status === 'floating' || baseline !== undefined;
  const keyOf = ({ ecosystem, dependency }: Use): string => `${ecosystem} ${dependency}`;
  const distinct = (texts: string[]): string[] => [...new Set(texts)];

  function group(uses: Use[], toKey: (use: Use) => string): Map<string, Use[]> {
    const groups = new Map<string, Use[]>();
    for (const use of uses) {
      if (!groups.has(toKey(use))) groups.set(toKey(use), []);
      groups.get(toKey(use))?.push(use);
    }
    return groups;
  }

  function add(parent: Element, tag: string, text = '', className = ''): HTMLElement {
    return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
  }

  /** The highest version. Of the digests of one tag, nothing here shows which is newer, so the most used one counts. */
  function findNewest(uses: Use[]): string | undefined {
    const toNumber = (version: string): string =>
      /^[0-9a-f]{12}$/.test(version) ? '' : version.replace(/^v|@.*/g, '');
    const versions = [...group(uses.filter(isPinned), ({ version }) => version)].sort(
      ([a, usesOfA], [b, usesOfB]) =>
        toNumber(b).localeCompare(toNumber(a), 'en', { numeric: true }) || usesOfB.length - usesOfA.length,
    );
    return versions[0]?.[0];
  }

  const everyUse = group(
    rows.map(({ use }) => use),
    keyOf,
  );

  function drawRow(body: Element, key: string, byColumn: Map<string, Use[]>, columns: string[]): void {
    const newest = findNewest(everyUse.get(key) ?? []);
    const isNewest = (use: Use): boolean => isPinned(use) && use.version === newest;
    const row = add(body, 'tr');
    const heading = add(row, 'th', key.slice(key.indexOf(' ') + 1));
    const done = [...byColumn.values()].filter((uses) => uses.every(isNewest)).length;
    const progress = newest === undefined ? 'not pinned' : `${done} of ${byColumn.size} on the newest pin`;
    add(heading, 'small', `${key.split(' ')[0]}, ${progress}`);
    for (const column of columns) {
      const cell = add(row, 'td');
      for (const [version, [use]] of group(byColumn.get(column) ?? [], (each) => each.version)) {
        if (!use) continue;
        const className = floats(use) ? 'floating' : isNewest(use) ? 'newest' : isPinned(use) ? 'older' : 'other';
        add(cell, 'span', version.replace(/(?<=.)@.*/, ''), className).title = `${use.status}: ${version}`;
      }
    }
  }

  /** The dependencies that are used most widely come first. */
  function drawMatrix(uses: Use[]): void {
    const dependencies = [...group(uses, keyOf)]
      .map(([key, own]) => ({ key, byColumn: group(own, ({ column }) => column) }))
      .sort((a, b) => b.byColumn.size - a.byColumn.size || a.key.localeCompare(b.key));
    const shown = dependencies.slice(0, MAX_ROWS);
    const allColumns = distinct(shown.flatMap(({ byColumn }) => [...byColumn.keys()]));
    const columns = allColumns.slice(0, MAX_COLUMNS).sort();
    const isCut = shown.length < dependencies.length || columns.length < allColumns.length;
    find('#cut').textContent = isCut ? 'The matrix is cut short. Search or filter to see the rest.' : '';
    matrix.replaceChildren();
    const head = add(add(matrix, 'thead'), 'tr');
    for (const title of ['Dependency', ...columns]) add(head, 'th', title);
    const body = add(matrix, 'tbody');
    for (const { key, byColumn } of shown) drawRow(body, key, byColumn, columns);
  }

  function update(): void {
    const words = search.value.toLowerCase().split(/\s+/);
    const chosen = Object.entries(filters).map(([key, selector]) => ({
      key,
      value: find<HTMLSelectElement>(selector).value,
    }));
    for (const { element, use, text } of rows) {
      const passes = chosen.every(({ key, value }) => value === '' || use[key as keyof Use] === value);
      element.hidden = !passes || !words.every((word) => text.includes(word));
    }
    const uses = rows.filter(({ element }) => !element.hidden).map(({ use }) => use);
    find('#shown').textContent = `${uses.length} of ${rows.length} references`;
    drawMatrix(uses);
  }

  find('#filters').addEventListener('input', update);
  find('#filters').hidden = find('#rollout').hidden = false;
  update();
}
