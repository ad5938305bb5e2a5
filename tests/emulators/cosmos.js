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

const { createHttpServer } = require("@vercel/cosmosdb-server");
createHttpServer({ keepAlive: true, keepAliveTimeout: 60000 }).listen(Number(process.argv[2]), "127.0.0.1");
