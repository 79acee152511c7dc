// Starts Swagger UI at /docs. Without `validatorUrl: null` it may call a validator elsewhere.

const root = new URL(".", location.href).href.replace(/\/$/, ""); // a proxy may have added a prefix

fetch("openapi.json")
  .then((reply) => reply.json())
  .then((api) =>
    SwaggerUIBundle({
      spec: { ...api, servers: [{ url: root }] },
      dom_id: "main",
      deepLinking: true,
      validatorUrl: null,
    }),
  );
