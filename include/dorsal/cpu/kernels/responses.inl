// Converts dot products to responses. See ResponseOptions for the formula.

template <class T>
DORSAL_KERNEL void compute_responses(const ResponseArguments<T>& source_arguments) {
    using V = Vec<T>;
    const ResponseArguments<T> arguments = source_arguments;
    for (Index filter = 0; filter < arguments.filter_count; filter += lanes<T>) {
        const V gain = load<V>(arguments.gains + filter);
        const V bias = load<V>(arguments.biases + filter);
        for (Index position = 0; position < arguments.position_count; ++position) {
            T* address = arguments.values.data + position * arguments.values.step + filter;
            V value = load<V>(address) * gain + bias;
            if (arguments.patch_scales != nullptr) {
                value = normalise_dot_product(value, broadcast<V>(std::sqrt(arguments.patch_squared_norms[position])),
                                              arguments.patch_scales[position]);
            }
            store(address, rectify(value, arguments.rectifier));
        }
    }
}
