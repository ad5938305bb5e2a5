// Starts the Cosmos DB emulator on loopback, at the port given, with one of its faults corrected:
// reading a missing item trips over a null, and answers 500 where the real service answers 404.
const reader = require("@vercel/cosmosdb-server/lib/handler/read-document");

const read = reader.default;
reader.default = (account, request, response, route) => {
  try {
    return read(account, request, response, route);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    response.statusCode = 404;
    return { code: "NotFound" };
  }
};

// It has one copy of the data, so every read is current, but it describes itself as a default account.
const meta = require("@vercel/cosmosdb-server/lib/handler/read-meta");
meta.default = (account) => ({ ...account.read(), userConsistencyPolicy: { defaultConsistencyLevel: "Strong" } });

const { createHttpServer } = require("@vercel/cosmosdb-server");
createHttpServer({ keepAlive: true, keepAliveTimeout: 60000 }).listen(Number(process.argv[2]), "127.0.0.1");
