const docs = document.getElementById("docs");
SwaggerUIBundle({ url: docs.dataset.spec, domNode: docs, validatorUrl: null });
