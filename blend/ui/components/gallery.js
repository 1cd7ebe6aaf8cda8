export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".blend-gallery") ?? parentElement.appendChild(make("div"));
  const shared = parts(data.setup);
  (root.gallery ??= new Gallery(root, shared, data.rows)).show(data.listing, data.strips);
}
