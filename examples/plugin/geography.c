// A plugin with one function: (distance LATITUDE LONGITUDE LATITUDE LONGITUDE), in kilometres.
#include <math.h>
#include <metta.h>

static const mj_api* mj;

static double haversine(double angle) { return pow(sin(angle / 2), 2); }

static mj_term distance(mj_engine* e, void* data, const mj_term* args) {
  (void)data;
  const double earth_radius = 6371;
  double angles[4];
  for (int i = 0; i < 4; ++i) {
    // If the argument is no number, this has raised the usual error.
    if (!mj->get_real(e, args[i], i + 1, &angles[i])) return MJ_ERROR;
    angles[i] *= acos(-1) / 180;
  }
  const double apart = haversine(angles[2] - angles[0]) +
                       cos(angles[0]) * cos(angles[2]) * haversine(angles[3] - angles[1]);
  return mj->real(e, 2 * earth_radius * asin(sqrt(fmin(apart, 1))));
}

static bool install(const mj_api* api, mj_engine* e, mj_module* module, void** data) {
  (void)e, (void)data;
  mj = api;
  return mj->define(module, &(mj_function){.name = "distance",
                                           .arity = 4,
                                           .type = "(-> Number Number Number Number Number)",
                                           .effect = MJ_PURE,
                                           .call = distance});
}

MJ_EXPORT const mj_extension mj_plugin = {MJ_THIS_ABI, "geography", "1.0", .install = install};
