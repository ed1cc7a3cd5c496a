// The API's reference. Calls that are tried from it go to wherever this page is, path prefix included.
const base = new URL(".", location.href).href;
fetch("api/v1/openapi.json")
  .then((reply) => reply.json())
  .then((spec) => {
    spec.servers = [{ url: base.slice(0, -1) }];
    SwaggerUIBundle({ spec, domNode: document.getElementById("docs"), validatorUrl: null });
  });
