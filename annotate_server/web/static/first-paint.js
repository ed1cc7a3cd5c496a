// A blocking script, so that a chosen theme is in place before anything is drawn. It can't import core/storage.js.
document.documentElement.dataset.theme =
  localStorage.getItem(`annotate:${new URL(".", location.href).pathname}:theme`) ?? "";
