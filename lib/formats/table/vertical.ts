// A block of lines for each row, one for each of its cells.

import { type Cells, type Layout, MAX_WIDTH } from './layout.js';
import { escaped, GAP, padded, widthOf } from './text.js';

export class Blocks implements Layout {
  #labels: string[] = [];
  #hasRows = false;

  add(cells: Cells, isHeader: boolean): string {
    if (isHeader || cells.length > this.#labels.length) {
      const names = cells.map((cell = '', i) =>
        isHeader ? escaped(cell) : (this.#labels[i]?.trimEnd() ?? String(i + 1)),
      );
      const width = names.reduce((most, name) => Math.max(most, widthOf(name, MAX_WIDTH)), 0);
      this.#labels = names.map((name) => padded(name, width));
    }
    if (isHeader) return '';
    const lines = cells.map((cell = '', i) => `${(this.#labels[i] + GAP + escaped(cell)).trimEnd()}\n`);
    const gap = this.#hasRows ? '\n' : '';
    this.#hasRows = true;
    return gap + lines.join('');
  }

  end(): string {
    return '';
  }
}
