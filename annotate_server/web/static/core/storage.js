/** A key in the browser's storage. It holds the path prefix, since servers behind one proxy share an origin. */
export const storageKey = (name) => `annotate:${new URL(".", location.href).pathname}:${name}`;
