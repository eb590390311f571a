// Where the reader is. It lives in the address, so a link or a reload comes back to it.

export interface Place {
  view: string;
  object: string;
  /** The number of the chosen write. */
  write: string;
  search: string;
}

export function currentPlace(): Place {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const read = (name: string): string => parameters.get(name) ?? "";
  return { view: read("view") || "findings", object: read("object"), write: read("write"), search: read("search") };
}

export function linkTo(changes: Partial<Place>): string {
  return `#${new URLSearchParams(Object.entries({ ...currentPlace(), ...changes }).filter(([, value]) => value))}`;
}
