// The API's reference. Calls that are tried from it go to wherever this page is, path prefix included.
const theme = localStorage.getItem("annotate:theme");
const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
document.documentElement.classList.toggle("dark-mode", isDark);

const base = new URL(".", location.href).href;
fetch("api/v1/openapi.json")
  .then((reply) => reply.json())
  .then((spec) => {
    spec.servers = [{ url: base.slice(0, -1) }];
    SwaggerUIBundle({ spec, domNode: document.getElementById("docs"), validatorUrl: null });
  });
