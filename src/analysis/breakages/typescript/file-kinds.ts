/** A backslash separates folders for the compiler, so a name with one could pass for another file. */
const isOwn = (path: string) => !/(^|\/)node_modules\/|\\|\.min\.js$/.test(path);

export const isSource = (path: string) => /\.([cm]?[jt]s|[jt]sx)$/.test(path) && isOwn(path);
export const isJavaScript = (path: string) => /\.([cm]?js|jsx)$/.test(path);
export const isDeclaration = (path: string) => /\.d\.[cm]?ts$/.test(path);
export const isJson = (path: string) => path.endsWith('.json') && isOwn(path);
export const isConfig = (path: string) => /(^|\/)[jt]sconfig[^/]*$/.test(path) && isJson(path);
export const isManifest = (path: string) => /(^|\/)package\.json$/.test(path) && isOwn(path);
