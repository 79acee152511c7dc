// Compiled, never run: the generated types must take right calls and refuse wrong ones.

import createClient from "openapi-fetch";
import type { paths } from "./mallows.js";

const api = createClient<paths>();

const { data, error } = await api.POST("/recommend", {
  body: { ratings: [{ item: 1, rating: 5 }] },
});
if (data) {
  data.source satisfies "posterior" | "consensus" | "popular";
  data.items[0].rank_interval?.[1] satisfies number | undefined;
  data.items[0].because satisfies string[];
  // @ts-expect-error: it is null before the first fit
  data.items[0].p_top satisfies number;
} else if (typeof error !== "string") {
  error.detail satisfies string;
}

await api.POST("/admin/fits", { body: { clusters: "auto" } });
await api.POST("/events", { body: { events: [{ user: "ann", item: "tea", type: "view" }] } });
await api.POST("/comparisons", { body: { comparisons: [{ winner: 1, loser: 2, tie: true }] } });
await api.POST("/merges", { body: { from: "visitor", into: "ann" } });
await api.PATCH("/items", { body: { items: [{ item: "tea", attributes: { stock: null } }] } });
await api.GET("/trending", { params: { query: { where: ["price<=2"], variety: 0.5 } } });
await api.DELETE("/ratings", { params: { query: { user: "ann" } } });

// @ts-expect-error: the rating is missing
await api.POST("/ratings", { body: { ratings: [{ user: "ann", item: "tea" }] } });
// @ts-expect-error: there is no such distance
await api.POST("/admin/fits", { body: { distance: "euclid" } });
// @ts-expect-error: the user is missing
await api.GET("/recommend/{user}", {});
