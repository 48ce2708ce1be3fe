//! Why a curve moved: filters, leads, buckets and slices.
