// A long list, of which only the rows in sight exist.

import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from "@tanstack/virtual-core";
import type { JSX } from "preact";
import { useLayoutEffect, useReducer, useRef, useState } from "preact/hooks";

const ROW_PIXELS = 30;

interface Props<T> {
  label: string;
  items: T[];
  /** The index of a row to bring into sight. */
  chosen?: number;
  row: (item: T) => JSX.Element;
}

export function Rows<T>({ label, items, chosen = -1, row }: Props<T>): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  const options = {
    count: items.length,
    overscan: 10,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PIXELS,
    observeElementRect,
    observeElementOffset,
    scrollToFn: elementScroll,
    onChange: () => redraw(undefined),
  };
  const [virtualizer] = useState(() => new Virtualizer<HTMLDivElement, Element>(options));
  virtualizer.setOptions(options);
  useLayoutEffect(() => virtualizer._didMount(), [virtualizer]);
  useLayoutEffect(() => virtualizer._willUpdate());
  useLayoutEffect(() => void (chosen >= 0 && virtualizer.scrollToIndex(chosen)), [virtualizer, chosen]);
  return (
    <div class="rows" ref={scroller}>
      <ul aria-label={label} style={{ height: virtualizer.getTotalSize() }}>
        {virtualizer.getVirtualItems().map(({ index, start }) => (
          <li key={index} style={{ top: start, height: ROW_PIXELS }}>
            {row(items[index] as T)}
          </li>
        ))}
      </ul>
    </div>
  );
}
