# BigBIRD's 125 objects. The meshes were not at hand, so these classes are model-labelled from the names
# alone, and the colours are measured on import. Look over `romclevr objects sheet` before relying on them.
credit: "BigBIRD: Singh, Sha, Narayan, Achim and Abbeel, UC Berkeley, 2014; check its terms before sharing meshes"
meshes:
  - textured_meshes/optimized_poisson_texture_mapped_mesh.obj
  - textured_meshes/optimized_tsdf_texture_mapped_mesh.obj
  - textured_meshes/*.ply
  - meshes/poisson.ply
  - meshes/tsdf.ply
models:
  3m_high_tack_spray_adhesive: &spray_can {class: can, unclear_classes: [bottle, hardware]}
  advil_liqui_gels: &medicine_box {class: box, unclear_classes: toiletry}
  aunt_jemima_original_syrup: &food_bottle {class: bottle, unclear_classes: food}
  bai5_sumatra_dragonfruit: &drink_bottle {class: bottle, unclear_classes: [food, drinking vessel]}
  band_aid_clear_strips: *medicine_box
  band_aid_sheer_strips: *medicine_box
  blue_clover_baby_toy: {class: stuffed animal}
  bumblebee_albacore: &food_can {class: can, unclear_classes: food}
  campbells_chicken_noodle_soup: *food_can
  campbells_soup_at_hand_creamy_tomato: {class: can, unclear_classes: [food, cup, tub]}
  canon_ack_e10_box: {class: box, unclear_classes: electronic device}
  cheez_it_white_cheddar: &food_box {class: box, unclear_classes: [food, baked good]}
  chewy_dipps_chocolate_chip: *food_box
  chewy_dipps_peanut_butter: *food_box
  cholula_chipotle_hot_sauce: *food_bottle
  cinnamon_toast_crunch: *food_box
  clif_crunch_chocolate_chip: *food_box
  clif_crunch_peanut_butter: *food_box
  clif_crunch_white_chocolate_macademia_nut: *food_box
  clif_z_bar_chocolate_chip: *food_box
  clif_zbar_chocolate_brownie: *food_box
  coca_cola_glass_bottle: *drink_bottle
  coffee_mate_french_vanilla: *food_bottle
  colgate_cool_mint: *medicine_box
  crayola_24_crayons: &crayons {class: box, unclear_classes: [writing utensil, toy]}
  crayola_yellow_green: {class: marker, unclear_classes: [bottle, toy]}
  crest_complete_minty_fresh: *medicine_box
  crystal_hot_sauce: *food_bottle
  cup_noodles_chicken: {class: cup, unclear_classes: [food, box, tub]}
  cup_noodles_shrimp_picante: {class: cup, unclear_classes: [food, box, tub]}
  detergent: &wash_bottle {class: bottle, unclear_classes: [toiletry, cleaning supply]}
  dove_beauty_cream_bar: *medicine_box
  dove_go_fresh_burst: *wash_bottle
  dove_pink: *medicine_box
  eating_right_for_healthy_living_apple: *food_box
  eating_right_for_healthy_living_blueberry: *food_box
  eating_right_for_healthy_living_mixed_berry: *food_box
  eating_right_for_healthy_living_raspberry: *food_box
  expo_marker_red: {class: marker}
  fruit_by_the_foot: *food_box
  gushers_tropical_flavors: *food_box
  haagen_dazs_butter_pecan: &food_tub {class: tub, unclear_classes: food}
  haagen_dazs_cookie_dough: *food_tub
  hersheys_bar: {class: candy bar}
  hersheys_cocoa: {class: can, unclear_classes: [food, box, tub]}
  honey_bunches_of_oats_honey_roasted: *food_box
  honey_bunches_of_oats_with_almonds: *food_box
  hunts_paste: *food_can
  hunts_sauce: *food_can
  ikea_table_leg_blue: {reason: "nobody would name it: a table leg, which is a plain tube"}
  krylon_crystal_clear: *spray_can
  krylon_low_odor_clear_finish: *spray_can
  krylon_matte_finish: *spray_can
  krylon_short_cuts: *spray_can
  listerine_green: *wash_bottle
  mahatma_rice: {class: bag, unclear_classes: [food, box]}
  mom_to_mom_butternut_squash_pear: {class: bag, unclear_classes: [food, bottle]}
  mom_to_mom_sweet_potato_corn_apple: {class: bag, unclear_classes: [food, bottle]}
  motts_original_assorted_fruit: *food_box
  nature_valley_crunchy_oats_n_honey: *food_box
  nature_valley_crunchy_variety_pack: *food_box
  nature_valley_gluten_free_roasted_nut_crunch_almond_crunch: *food_box
  nature_valley_granola_thins_dark_chocolate: *food_box
  nature_valley_soft_baked_oatmeal_squares_cinnamon_brown_sugar: *food_box
  nature_valley_soft_baked_oatmeal_squares_peanut_butter: *food_box
  nature_valley_sweet_and_salty_nut_almond: *food_box
  nature_valley_sweet_and_salty_nut_cashew: *food_box
  nature_valley_sweet_and_salty_nut_peanut: *food_box
  nature_valley_sweet_and_salty_nut_roasted_mix_nut: *food_box
  nice_honey_roasted_almonds: {class: can, unclear_classes: [food, jar, bag]}
  nutrigrain_apple_cinnamon: *food_box
  nutrigrain_blueberry: *food_box
  nutrigrain_cherry: *food_box
  nutrigrain_chotolatey_crunch: *food_box
  nutrigrain_raspberry: *food_box
  nutrigrain_strawberry: *food_box
  nutrigrain_strawberry_greek_yogurt: *food_box
  nutrigrain_fruit_crunch_apple_cobbler: *food_box
  nutrigrain_fruit_crunch_strawberry_parfait: *food_box
  nutrigrain_harvest_blueberry_bliss: *food_box
  nutrigrain_harvest_country_strawberry: *food_box
  nutrigrain_toffee_crunch_chocolatey_toffee: *food_box
  palmolive_green: *wash_bottle
  palmolive_orange: *wash_bottle
  paper_cup_holder: {reason: "nobody would name it from afar: a cardboard holder for cups"}
  paper_plate: {class: plate}
  pepto_bismol: *wash_bottle
  pop_secret_butter: *food_box
  pop_secret_light_butter: *food_box
  pop_tarts_strawberry: *food_box
  pringles_bbq: *food_can
  progresso_new_england_clam_chowder: *food_can
  quaker_big_chewy_chocolate_chip: *food_box
  quaker_big_chewy_peanut_butter_chocolate_chip: *food_box
  quaker_chewy_chocolate_chip: *food_box
  quaker_chewy_dipps_peanut_butter_chocolate: *food_box
  quaker_chewy_low_fat_chocolate_chunk: *food_box
  quaker_chewy_peanut_butter: *food_box
  quaker_chewy_peanut_butter_chocolate_chip: *food_box
  quaker_chewy_smores: *food_box
  red_bull: {class: can, unclear_classes: [food, drinking vessel]}
  red_cup: {class: cup}
  ritz_crackers: *food_box
  softsoap_clear: *wash_bottle
  softsoap_gold: *wash_bottle
  softsoap_green: *wash_bottle
  softsoap_purple: *wash_bottle
  softsoap_white: *wash_bottle
  south_beach_good_to_go_dark_chocolate: *food_box
  south_beach_good_to_go_peanut_butter: *food_box
  spam: *food_can
  spongebob_squarepants_fruit_snaks: *food_box
  suave_sweet_guava_nectar_body_wash: *wash_bottle
  sunkist_fruit_snacks_mixed_fruit: *food_box
  tapatio_hot_sauce: *food_bottle
  v8_fusion_peach_mango: *drink_bottle
  v8_fusion_strawberry_banana: *drink_bottle
  vo5_extra_body_volumizing_shampoo: *wash_bottle
  vo5_split_ends_anti_breakage_shampoo: *wash_bottle
  vo5_tea_therapy_healthful_green_tea_smoothing_shampoo: *wash_bottle
  white_rain_sensations_apple_blossom_hydrating_body_wash: *wash_bottle
  white_rain_sensations_ocean_mist_hydrating_body_wash: *wash_bottle
  white_rain_sensations_ocean_mist_hydrating_conditioner: *wash_bottle
  windex: *wash_bottle
  zilla_night_black_heat: {class: box, unclear_classes: light source}
