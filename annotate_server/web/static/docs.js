// The API's reference. Calls that are tried from it go to wherever this page is, path prefix included.

const { dataset, classList } = document.documentElement;
const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
classList.toggle("dark-mode", isDark);

const read = async (route) => (await fetch(`api/v1/${route}`)).json();

/** Without a token from "Authorize", a call is made in the browser's session, and a change needs its proof. */
async function requestInterceptor(request) {
  if (request.method !== "GET" && !request.headers.Authorization) {
    request.headers["X-CSRF-Token"] = (await read("session")).csrf_token ?? "";
  }
  return request;
}

SwaggerUIBundle({
  spec: { ...(await read("openapi.json")), servers: [{ url: new URL(".", location.href).href.slice(0, -1) }] },
  domNode: document.getElementById("docs"),
  validatorUrl: null,
  docExpansion: "none",
  showMutatedRequest: false,
  requestInterceptor,
});
