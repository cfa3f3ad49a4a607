#include "advice/finding.h"

extern const Finding reading_finding, sample_finding, warnings_finding, now_finding,
    shortfall_finding, recommendation_finding, cost_finding, curve_finding, policy_finding,
    misses_finding, families_finding, keys_finding, fleet_finding, origin_finding, prompts_finding,
    bloom_finding, workload_finding, what_if_finding, evidence_finding;

const Finding *const findings[] = {
    &reading_finding,   &sample_finding,         &warnings_finding, &now_finding,
    &shortfall_finding, &recommendation_finding, &prompts_finding,  &cost_finding,
    &curve_finding,     &fleet_finding,          &origin_finding,   &policy_finding,
    &misses_finding,    &families_finding,       &keys_finding,     &bloom_finding,
    &workload_finding,  &what_if_finding,        &evidence_finding, NULL,
};
